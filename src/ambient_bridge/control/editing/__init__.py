"""What the requests that edit the hub's configuration share."""
