"""The write-ahead logs in which memories and messages wait to be embedded and delivered."""
