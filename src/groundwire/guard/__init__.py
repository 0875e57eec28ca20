"""Hold an answer's sentences back until they are checked."""
