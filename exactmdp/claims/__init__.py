"""Reading claims, judging them, naming the slip, and marking a class."""
