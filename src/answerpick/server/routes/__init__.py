"""One file for each part of the API: the shapes of its requests and replies, and its handlers."""
