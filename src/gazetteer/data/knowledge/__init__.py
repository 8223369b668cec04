"""What people wrote about datasets. No crawl changes it."""
