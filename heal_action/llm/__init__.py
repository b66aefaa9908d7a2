"""Language models: the back ends, and the conversation with one."""
