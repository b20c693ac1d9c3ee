"""Operations on record, and the requests among them that wait for the owner."""
