"""What `doctor` looks at. A check changes nothing in the home and sends no notification."""
