"""Hidden states: beliefs, value vectors and controllers."""
