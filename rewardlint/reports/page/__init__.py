"""What report.html is made of: its figures, templates, styles and scripts."""
