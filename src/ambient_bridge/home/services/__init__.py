"""What a step of a routine does when it calls a service that no type of device describes."""
