"""The files of other systems that do part of the same job."""
