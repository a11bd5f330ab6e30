"""What other people's code needs to run unattended: its imports, its folder, no window and no tracker."""
