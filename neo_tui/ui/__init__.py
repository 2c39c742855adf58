"""The Textual app. It draws views and calls services; it holds no SQL and no rule."""
