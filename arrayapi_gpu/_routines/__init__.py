"""Operations on tensors that take more than one row of the table."""
