-- Members may only SELECT, under row-level security. They write through the functions below.
CREATE SCHEMA codemoor;
CREATE TABLE codemoor.migrations (number integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());

CREATE TABLE codemoor.workspaces (
    -- Random, so that an id does not tell how many others there are.
    id integer PRIMARY KEY DEFAULT 1 + floor(random() * 2147483646),
    name text NOT NULL UNIQUE CHECK (length(name) BETWEEN 1 AND 500 AND name <> '*'),
    latest bigint NOT NULL DEFAULT 0
);

-- Both the role's oid and its name must match, so a role that is made again inherits nothing.
CREATE TABLE codemoor.grants (
    role regrole NOT NULL,
    role_name text NOT NULL,
    workspace text NOT NULL,
    can_write boolean NOT NULL,
    PRIMARY KEY (role_name, workspace)
);

CREATE TABLE codemoor.memories (
    workspace_id integer NOT NULL REFERENCES codemoor.workspaces,
    id text NOT NULL CHECK (id ~ '^[a-z0-9][a-z0-9_-]{2,63}$'),
    change bigint NOT NULL,
    file text CHECK (octet_length(file) <= 5000000),
    searchable text CHECK (octet_length(searchable) <= 5000000),
    memory_type text CHECK (length(memory_type) <= 1000),
    tags text[] CHECK (octet_length(tags::text) <= 1000000),
    author text CHECK (length(author) <= 1000),
    created_at timestamptz CHECK (created_at BETWEEN '0001-01-02Z' AND '9999-12-30Z'),
    replaces text[] CHECK (octet_length(replaces::text) <= 1000000),
    created_by text NOT NULL,
    changed_by text NOT NULL,
    changed_at timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, change),
    CONSTRAINT tombstone_keeps_no_text
        CHECK (file IS NOT NULL OR num_nonnulls(searchable, memory_type, tags, author, created_at, replaces) = 0)
);

CREATE VIEW codemoor.own_grants WITH (security_barrier) AS
    SELECT g.workspace, g.can_write FROM codemoor.grants g JOIN pg_catalog.pg_roles r ON r.oid = g.role::oid
    WHERE r.rolname = session_user AND g.role_name = session_user::text
    UNION ALL
    SELECT '*', true FROM pg_catalog.pg_namespace
    WHERE nspname = 'codemoor' AND pg_catalog.pg_has_role(session_user, nspowner, 'USAGE');

CREATE FUNCTION codemoor.readable_workspaces() RETURNS integer[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE names text[] := ARRAY(SELECT workspace FROM codemoor.own_grants);
BEGIN
    RETURN ARRAY(SELECT id FROM codemoor.workspaces WHERE '*' = ANY (names) OR name = ANY (names));
END $$;

CREATE FUNCTION codemoor.writable_workspaces() RETURNS integer[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE names text[] := ARRAY(SELECT workspace FROM codemoor.own_grants WHERE can_write);
BEGIN
    RETURN ARRAY(SELECT id FROM codemoor.workspaces WHERE '*' = ANY (names) OR name = ANY (names));
END $$;

-- An older snapshot would still show a grant that has been taken away.
CREATE FUNCTION codemoor.require_current_grants() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE insufficient_privilege USING MESSAGE = 'writing needs the isolation level READ COMMITTED';
    END IF;
END $$;

-- The counter's row stays locked until the commit, so numbers follow the order of commits.
CREATE FUNCTION codemoor.number_change() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE codemoor.workspaces SET latest = latest + 1 WHERE id = NEW.workspace_id RETURNING latest INTO NEW.change;
    NEW.created_by := coalesce(OLD.created_by, session_user);
    NEW.changed_by := session_user;
    NEW.changed_at := now();
    RETURN NEW;
END $$;
CREATE TRIGGER number_change BEFORE INSERT OR UPDATE OF file ON codemoor.memories
    FOR EACH ROW EXECUTE FUNCTION codemoor.number_change();

CREATE FUNCTION codemoor.ensure_workspace(wanted text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM codemoor.require_current_grants();
    IF EXISTS (SELECT FROM codemoor.own_grants WHERE workspace = '*' AND can_write) THEN
        WHILE NOT EXISTS (SELECT FROM codemoor.workspaces WHERE name = wanted) LOOP
            INSERT INTO codemoor.workspaces (name) VALUES (wanted) ON CONFLICT DO NOTHING;
        END LOOP;
    END IF;
END $$;

CREATE FUNCTION codemoor.push(workspace integer, uploads jsonb)
RETURNS TABLE (accepted boolean, id text, change bigint, file text, changed_by text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    u record;
    held codemoor.memories;
BEGIN
    PERFORM codemoor.require_current_grants();
    IF (workspace = ANY (codemoor.writable_workspaces())) IS NOT TRUE THEN
        RAISE insufficient_privilege USING MESSAGE = 'this role may not write to that workspace';
    END IF;
    PERFORM FROM codemoor.workspaces w WHERE w.id = workspace FOR NO KEY UPDATE;
    FOR u IN SELECT * FROM jsonb_to_recordset(uploads) AS given (
        id text, based_on bigint, file text, text text, memory_type text, tags text[], author text,
        created_at timestamptz, replaces text[]
    ) LOOP
        SELECT * INTO held FROM codemoor.memories m WHERE m.workspace_id = workspace AND m.id = u.id;
        accepted := true;
        IF NOT FOUND THEN
            INSERT INTO codemoor.memories
                (workspace_id, id, file, searchable, memory_type, tags, author, created_at, replaces)
            VALUES (workspace, u.id, u.file, u.text, u.memory_type, u.tags, u.author, u.created_at, u.replaces)
            RETURNING * INTO held;
        ELSIF held.file IS NOT DISTINCT FROM u.file THEN
            NULL;  -- A repeated push gets the same number.
        ELSIF held.change = u.based_on THEN
            UPDATE codemoor.memories m SET file = u.file, searchable = u.text, memory_type = u.memory_type,
                tags = u.tags, author = u.author, created_at = u.created_at, replaces = u.replaces
            WHERE m.workspace_id = workspace AND m.id = u.id RETURNING * INTO held;
        ELSE
            accepted := false;
        END IF;
        id := held.id;
        change := held.change;
        file := CASE WHEN NOT accepted THEN held.file END;
        changed_by := held.changed_by;
        RETURN NEXT;
    END LOOP;
END $$;

ALTER TABLE codemoor.migrations ENABLE ROW LEVEL SECURITY;
ALTER TABLE codemoor.workspaces ENABLE ROW LEVEL SECURITY;
ALTER TABLE codemoor.grants ENABLE ROW LEVEL SECURITY;
ALTER TABLE codemoor.memories ENABLE ROW LEVEL SECURITY;
CREATE POLICY everyone ON codemoor.migrations FOR SELECT USING (true);
CREATE POLICY members ON codemoor.workspaces FOR SELECT
    USING (id = ANY ((SELECT codemoor.readable_workspaces())::integer[]));
CREATE POLICY members ON codemoor.memories FOR SELECT
    USING (workspace_id = ANY ((SELECT codemoor.readable_workspaces())::integer[]));

GRANT USAGE ON SCHEMA codemoor TO PUBLIC;
GRANT SELECT ON codemoor.migrations, codemoor.workspaces, codemoor.memories TO PUBLIC;
REVOKE EXECUTE ON FUNCTION codemoor.number_change, codemoor.require_current_grants FROM PUBLIC;
