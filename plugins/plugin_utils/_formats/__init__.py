"""File formats and version tables that the controller reads or writes."""
