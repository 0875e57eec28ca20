"""All that runs a network or downloads one."""
