INSERT INTO expenses (id, person_id, person_name, spent_on, category, description, cents) VALUES
  ('sample-1', 'sample', 'Sample', CAST(CURRENT_DATE AS TEXT), 'Travel', 'Sample train ticket', 4250),
  ('sample-2', 'sample', 'Sample', CAST(CURRENT_DATE AS TEXT), 'Meals', 'Sample team lunch', 8600);
