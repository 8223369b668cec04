"""What the news routes and pages share."""
