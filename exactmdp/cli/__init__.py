"""The exactmdp command. A topic's command is made from what it declares; each other one has its own module."""
