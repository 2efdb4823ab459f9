-- Rows for `ghosty dev` and previews. The live app never gets them.
INSERT INTO notes (text, author_id, author_name) VALUES ('This note comes from seed.sql.', '', 'Sample');
