"""The methods that count co-occurrences and factorise them: RSV, HPCA and GloVe."""
