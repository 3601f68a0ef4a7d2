-- pgvector may be in any schema. Bodies written with RETURN are bound now, so no later function needs it in its path.
SELECT set_config('search_path', extnamespace::regnamespace::text, true) FROM pg_extension WHERE extname = 'vector';

CREATE FUNCTION codemoor.differing(one varbit, other varbit) RETURNS float8
IMMUTABLE RETURN hamming_distance(one::"bit", other::"bit");
-- One graph holds every model, so signs are padded or cut to one width.
CREATE FUNCTION codemoor.graph_distance(one varbit, other varbit) RETURNS float8
IMMUTABLE RETURN one::bit(512) <~> other::bit(512);
CREATE FUNCTION codemoor.signs(embedding halfvec) RETURNS varbit IMMUTABLE RETURN binary_quantize(embedding);
CREATE FUNCTION codemoor.similarity(one halfvec, other halfvec) RETURNS float8
IMMUTABLE RETURN inner_product(one, other);

-- No stop words: the member leaves those out, unless the question has nothing else.
CREATE TEXT SEARCH DICTIONARY codemoor.stems (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION codemoor.words (COPY = pg_catalog.english);
ALTER TEXT SEARCH CONFIGURATION codemoor.words ALTER MAPPING REPLACE pg_catalog.english_stem WITH codemoor.stems;

-- As a member cuts words: at punctuation, digits and humps, without accents, and unspaced scripts by character.
CREATE FUNCTION codemoor.spaced(written text) RETURNS text IMMUTABLE RETURN regexp_replace(
    normalize(regexp_replace(regexp_replace(written, '[!-/:-@[-`{-~]+', ' ', 'g'),
        '[0-9]+|[A-Z][a-z]{2,}|[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f]', ' \& ', 'g'), NFKD),
    '[\u0300-\u036f]', '', 'g');

ALTER TABLE codemoor.memories ADD COLUMN words tsvector GENERATED ALWAYS AS (
    strip(to_tsvector('codemoor.words', codemoor.spaced(left(searchable, 60000))))
) STORED;
CREATE INDEX memories_by_word ON codemoor.memories USING gin (words) WITH (gin_pending_list_limit = 256);
CREATE INDEX memories_by_id ON codemoor.memories (id);
CREATE INDEX memories_by_age ON codemoor.memories (created_at);
CREATE INDEX memories_that_replace ON codemoor.memories (workspace_id) WHERE replaces <> '{}';

CREATE TABLE codemoor.vectors (
    workspace_id integer NOT NULL,
    id text NOT NULL,
    model text COLLATE "C" NOT NULL CHECK (octet_length(model) <= 500),
    embedding halfvec NOT NULL CHECK (l2_norm(embedding) < 1.01),
    width integer GENERATED ALWAYS AS (vector_dims(embedding)) STORED,
    signs varbit GENERATED ALWAYS AS (codemoor.signs(embedding)) STORED,
    PRIMARY KEY (workspace_id, id, model),
    FOREIGN KEY (workspace_id, id) REFERENCES codemoor.memories ON DELETE CASCADE
);
-- One bit for each number tells which few vectors are worth comparing.
CREATE INDEX vectors_by_model ON codemoor.vectors (model, workspace_id);
CREATE INDEX vectors_graph ON codemoor.vectors USING hnsw ((signs::bit(512)) bit_hamming_ops);
ALTER TABLE codemoor.vectors ENABLE ROW LEVEL SECURITY;
CREATE POLICY members ON codemoor.vectors FOR SELECT
    USING (workspace_id = ANY ((SELECT codemoor.readable_workspaces())::integer[]));
GRANT SELECT ON codemoor.vectors TO PUBLIC;

CREATE FUNCTION codemoor.drop_vectors() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM codemoor.vectors WHERE workspace_id = OLD.workspace_id AND id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER drop_vectors AFTER UPDATE ON codemoor.memories
    FOR EACH ROW WHEN (OLD.searchable IS DISTINCT FROM NEW.searchable) EXECUTE FUNCTION codemoor.drop_vectors();
REVOKE EXECUTE ON FUNCTION codemoor.drop_vectors FROM PUBLIC;

-- Each vector names the change that it was made from, and is left out if the note has changed since.
CREATE FUNCTION codemoor.add_vectors(workspace integer, made_by text, changes bigint[], embeddings halfvec[])
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM codemoor.require_current_grants();
    IF (workspace = ANY (codemoor.writable_workspaces())) IS NOT TRUE THEN
        RAISE insufficient_privilege USING MESSAGE = 'this role may not write to that workspace';
    END IF;
    PERFORM FROM codemoor.workspaces w WHERE w.id = workspace FOR NO KEY UPDATE;
    INSERT INTO codemoor.vectors (workspace_id, id, model, embedding)
    SELECT workspace, m.id, made_by, given.embedding FROM unnest(changes, embeddings) given (change, embedding)
    JOIN codemoor.memories m ON m.workspace_id = workspace AND m.change = given.change AND m.searchable IS NOT NULL
    ON CONFLICT DO NOTHING;
END $$;

CREATE TYPE codemoor.filters AS (
    types text[], tags text[], author text, earliest timestamptz, latest timestamptz, mentions text[]
);
CREATE TYPE codemoor.question AS (words text[], vector halfvec);
CREATE TYPE codemoor.memory_key AS (workspace_id integer, id text);

-- The next three run with the rights of their caller, so row-level security holds for a member who calls them.
CREATE FUNCTION codemoor.passing(reach integer[], wanted codemoor.filters) RETURNS SETOF codemoor.memories
LANGUAGE sql STABLE AS $$
    SELECT * FROM codemoor.memories m WHERE m.workspace_id = ANY (reach) AND m.file IS NOT NULL
    AND (wanted.types IS NULL OR m.memory_type = ANY (wanted.types))
    AND (wanted.tags IS NULL OR EXISTS (SELECT FROM unnest(m.tags) tag WHERE lower(tag) = ANY (wanted.tags)))
    AND (wanted.author IS NULL OR strpos(lower(m.author), wanted.author) > 0)
    AND (wanted.earliest IS NULL OR m.created_at >= wanted.earliest)
    AND (wanted.latest IS NULL OR m.created_at <= wanted.latest)
    AND (wanted.mentions IS NULL OR EXISTS (SELECT FROM unnest(wanted.mentions) part WHERE strpos(m.file, part) > 0))
$$;

-- The graph serves a wide reach with no filter. Otherwise, or if it finds too few, all signs in reach are compared.
CREATE FUNCTION codemoor.nearest(
    reach integer[], wanted codemoor.filters, made_by text, asked halfvec, total bigint, most integer
) RETURNS codemoor.memory_key[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    asked_signs varbit := codemoor.signs(asked);
    enough integer := 260 + 2 * most;
    near tid[] := '{}';
    filtered boolean := NOT wanted IS NULL;
BEGIN
    IF NOT filtered AND total > 30000 THEN
        PERFORM set_config('hnsw.ef_search', least(enough, 1000)::text, true),
            set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('enable_sort', 'off', true);
        near := ARRAY(
            SELECT v.ctid FROM codemoor.vectors v
            WHERE v.model = made_by AND v.width = length(asked_signs) AND v.workspace_id = ANY (reach)
            ORDER BY codemoor.graph_distance(v.signs, asked_signs) LIMIT enough
        );
        PERFORM set_config('enable_sort', 'on', true);
    END IF;
    IF cardinality(near) < enough THEN
        near := ARRAY(
            SELECT v.ctid FROM codemoor.vectors v
            WHERE v.model = made_by AND v.width = length(asked_signs) AND v.workspace_id = ANY (reach)
            AND (NOT filtered OR (v.workspace_id, v.id) IN (
                SELECT m.workspace_id, m.id FROM codemoor.passing(reach, wanted) m
            )) ORDER BY codemoor.differing(v.signs, asked_signs) LIMIT enough
        );
    END IF;
    RETURN ARRAY(
        SELECT (v.workspace_id, v.id)::codemoor.memory_key FROM codemoor.vectors v WHERE v.ctid = ANY (near)
        ORDER BY codemoor.similarity(v.embedding, asked) DESC, v.id LIMIT most
    );
END $$;

-- At most 200 notes are read for a word. One that has more counts as common, and the whole question is tried as well.
CREATE FUNCTION codemoor.by_words(
    reach integer[], wanted codemoor.filters, asked text[], total bigint, most integer,
    OUT best codemoor.memory_key[], OUT holding integer[]
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    terms tsquery[] := ARRAY(SELECT plainto_tsquery('codemoor.words', codemoor.spaced(word)) FROM unnest(asked) word);
    term tsquery;
    places tid[] := '{}';
    hits tid[];
    filtered boolean := NOT wanted IS NULL;
BEGIN
    holding := '{}';
    FOREACH term IN ARRAY terms || plainto_tsquery('codemoor.words', codemoor.spaced(array_to_string(asked, ' '))) LOOP
        hits := ARRAY(
            SELECT m.ctid FROM codemoor.memories m WHERE m.words @@ term AND m.workspace_id = ANY (reach)
            AND (NOT filtered OR EXISTS (
                SELECT FROM codemoor.passing(reach, wanted) p WHERE (p.workspace_id, p.id) = (m.workspace_id, m.id)
            )) LIMIT 200
        );
        holding := holding || CASE WHEN cardinality(hits) < 200 THEN cardinality(hits) ELSE greatest(total / 50, 200) END;
        places := places || hits;
    END LOOP;
    best := ARRAY(
        WITH weights AS (
            SELECT hit.place, sum(ln(1 + total::float8 / holding[hit.word])) AS weight FROM (
                SELECT unnest(places) AS place, unnest(ARRAY(
                    SELECT word FROM unnest(holding) WITH ORDINALITY counts (held, word), generate_series(1, least(held, 200))
                )) AS word
            ) hit GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5 * most
        )
        SELECT (m.workspace_id, m.id)::codemoor.memory_key FROM codemoor.memories m
        WHERE m.ctid = ANY (ARRAY(SELECT place FROM weights))
        ORDER BY (
            SELECT sum(ln(1 + total::float8 / greatest(held, 1))) FROM unnest(terms, holding) each (one, held)
            WHERE m.words @@ one
        ) DESC NULLS LAST, length(m.words), m.id LIMIT most
    );
END $$;

-- Row-level security keeps the planner from the index of words, so this limits itself to the caller's workspaces.
-- What it counts, it counts within them.
CREATE FUNCTION codemoor.search(request jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan
SET work_mem = '32MB' SET jit = off SET max_parallel_workers_per_gather = 0 SET enable_seqscan = off SET random_page_cost = 1.1 AS $$
DECLARE
    reach integer[] := codemoor.readable_workspaces();
    total bigint := (SELECT coalesce(sum(w.latest), 0) FROM codemoor.workspaces w WHERE w.id = ANY (reach));
    wanted codemoor.filters := jsonb_populate_record(NULL::codemoor.filters, request -> 'filters');
    most integer := request -> 'most';
    made_by text := request ->> 'model';
    questions codemoor.question[] := ARRAY(
        SELECT one FROM jsonb_populate_recordset(NULL::codemoor.question, request -> 'questions') one
    );
    asked codemoor.question;
    matched record;
    chosen codemoor.memory_key[];
    holding jsonb := '[]';
BEGIN
    chosen := ARRAY(
        SELECT (m.workspace_id, m.id)::codemoor.memory_key FROM codemoor.passing(reach, wanted) m
        WHERE m.id = ANY (ARRAY(SELECT jsonb_array_elements_text(request -> 'ids')))
    );
    IF cardinality(questions) = 0 THEN
        chosen := chosen || ARRAY(
            SELECT (m.workspace_id, m.id)::codemoor.memory_key FROM codemoor.passing(reach, wanted) m
            WHERE m.created_at IS NOT NULL ORDER BY m.created_at DESC LIMIT most
        );
    END IF;
    FOREACH asked IN ARRAY questions LOOP
        IF made_by IS NOT NULL THEN
            chosen := chosen || codemoor.nearest(reach, wanted, made_by, asked.vector, total, most);
        END IF;
        matched := codemoor.by_words(reach, wanted, asked.words, total, most);
        chosen := chosen || matched.best;
        holding := holding || jsonb_build_array(matched.holding);
    END LOOP;
    RETURN jsonb_build_object('total', total, 'holding', holding, 'found', ARRAY(
        WITH RECURSIVE shown AS (
            SELECT * FROM unnest(chosen)
            UNION
            SELECT m.workspace_id, m.id FROM shown JOIN codemoor.memories m
            ON m.workspace_id = shown.workspace_id AND m.replaces <> '{}' AND shown.id = ANY (m.replaces)
        )
        SELECT jsonb_build_array(w.name, m.id, m.file, ARRAY(
            SELECT codemoor.similarity(v.embedding, one.vector) FROM unnest(questions) one
            WHERE v.width = length(codemoor.signs(one.vector))
        ))
        FROM (SELECT * FROM shown LIMIT 2 * cardinality(chosen) + 100) s
        JOIN codemoor.memories m USING (workspace_id, id) JOIN codemoor.workspaces w ON w.id = m.workspace_id
        LEFT JOIN codemoor.vectors v ON (v.workspace_id, v.id, v.model) = (m.workspace_id, m.id, made_by)
        ORDER BY w.name, m.id
    ));
END $$;

SET LOCAL search_path TO DEFAULT;
