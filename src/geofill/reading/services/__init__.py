"""What photo services hand out beside the pictures: Google Takeout, Flickr and iCloud."""
