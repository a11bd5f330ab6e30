from rewardlint.cli import main

main()
