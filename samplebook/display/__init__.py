"""What the sections share: numbers, tables, figures, fonts and markup."""
