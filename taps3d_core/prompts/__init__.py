"""How people word a request, and how a model reads one."""
