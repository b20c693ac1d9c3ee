"""What a Home Assistant template may render and which states it may read, worked out without rendering it."""
