"""Reading and writing episodes, and the tables that go with them."""
