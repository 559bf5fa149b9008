"""The API objects of the packaged components."""
