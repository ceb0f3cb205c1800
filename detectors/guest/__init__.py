"""What runs inside a user's interpreter. It needs Python 3.9 and numpy, and nothing outside this folder."""
