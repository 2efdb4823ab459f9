-- The receipt itself is the file receipts/<id> in file storage. An expense without one has no type.
ALTER TABLE expenses ADD COLUMN receipt_type TEXT;
