"""Work on many files: finding them, sharing them among workers, and keeping the results."""
