-- When a workflow last began to read the ticket. The sweep backs off from it.
ALTER TABLE cases ADD COLUMN read_at timestamptz;
