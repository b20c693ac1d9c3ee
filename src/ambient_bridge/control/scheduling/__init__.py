"""Keeps the time for requests that wait: it sends each when it is due, and tells the owner of any that is missed."""
