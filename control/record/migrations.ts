/**
 * Migration n takes a record from format n - 1 to format n, which SQLite keeps as `user_version`.
 * One that has been released is never edited.
 */
export const migrations: string[] = [
  `
  -- The log. A Mood's key is the seq of the event that created it.
  CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    mood INTEGER NOT NULL,
    kind TEXT NOT NULL,
    author TEXT NOT NULL,
    at INTEGER NOT NULL,
    turn TEXT,
    heap TEXT,
    facts TEXT NOT NULL
  ) STRICT;
  CREATE INDEX events_by_mood ON events (mood, seq);
  CREATE INDEX messages_by_mood ON events (mood, seq) WHERE kind = 'message';
  CREATE TRIGGER events_never_change BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events never change'); END;
  CREATE TRIGGER events_never_go BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events never go'); END;

  -- Everything that someone wrote, apart from its envelope so that it can be erased.
  CREATE TABLE bodies (seq INTEGER PRIMARY KEY, text TEXT NOT NULL, details TEXT NOT NULL) STRICT;

  -- Projections of the log.
  CREATE TABLE moods (
    key INTEGER PRIMARY KEY,
    slug TEXT NOT NULL,
    title TEXT NOT NULL,
    root INTEGER NOT NULL,
    directory TEXT NOT NULL,
    firstPort INTEGER NOT NULL,
    -- Those that are not erased.
    messageCount INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    createdAt INTEGER NOT NULL,
    lastAt INTEGER NOT NULL,
    parent INTEGER,
    name TEXT,
    branch TEXT,
    origin INTEGER,
    forkAt INTEGER,
    closed INTEGER NOT NULL DEFAULT 0,
    lockedBy TEXT
  ) STRICT;
  CREATE INDEX moods_by_root ON moods (root);
  CREATE INDEX moods_by_origin ON moods (origin);
  CREATE INDEX moods_by_port ON moods (firstPort);
  -- Not partial: one on IS NOT NULL makes SQLite plan every query of its table anew for each bound value.
  CREATE INDEX moods_locked ON moods (lockedBy);
  CREATE TABLE slugs (slug TEXT PRIMARY KEY, mood INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE INDEX slugs_by_mood ON slugs (mood);
  CREATE TABLE thread_names (root INTEGER, name TEXT, mood INTEGER NOT NULL, PRIMARY KEY (root, name)) STRICT, WITHOUT ROWID;
  CREATE TABLE operations (id TEXT PRIMARY KEY, mood INTEGER NOT NULL, "is" TEXT NOT NULL) STRICT, WITHOUT ROWID;
  -- A root's clones, and a thread's worktrees.
  CREATE TABLE repos (mood INTEGER, name TEXT, PRIMARY KEY (mood, name)) STRICT, WITHOUT ROWID;
  CREATE TABLE participants (mood INTEGER, name TEXT, "is" TEXT NOT NULL, PRIMARY KEY (mood, name)) STRICT, WITHOUT ROWID;
  CREATE TABLE mentions (name TEXT, seq INTEGER, PRIMARY KEY (name, seq)) STRICT, WITHOUT ROWID;
  CREATE TABLE wikilinks (page TEXT, seq INTEGER, at INTEGER NOT NULL, PRIMARY KEY (page, seq)) STRICT, WITHOUT ROWID;
  CREATE INDEX wikilinks_by_seq ON wikilinks (seq);
  CREATE TABLE inbox (name TEXT, mood INTEGER, seq INTEGER, PRIMARY KEY (name, mood, seq)) STRICT, WITHOUT ROWID;
  CREATE INDEX inbox_by_name ON inbox (name, seq);
  CREATE INDEX inbox_by_seq ON inbox (seq);
  CREATE TABLE erased (seq INTEGER PRIMARY KEY) STRICT;
  CREATE TABLE edits (seq INTEGER PRIMARY KEY, edit INTEGER NOT NULL) STRICT;
  CREATE TABLE reactions (seq INTEGER, emoji TEXT, name TEXT, since INTEGER NOT NULL, PRIMARY KEY (seq, emoji, name)) STRICT, WITHOUT ROWID;
  CREATE TABLE attachments (hash TEXT, seq INTEGER, PRIMARY KEY (hash, seq)) STRICT, WITHOUT ROWID;
  CREATE TABLE previews (
    root INTEGER,
    slot INTEGER,
    id TEXT NOT NULL UNIQUE,
    mood INTEGER NOT NULL,
    repo TEXT,
    command TEXT NOT NULL,
    public INTEGER NOT NULL,
    startedBy TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (root, slot)
  ) STRICT, WITHOUT ROWID;
  CREATE VIRTUAL TABLE search USING fts5 (
    words, scope, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
  );
  INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
  -- Pieces are merged bit by bit from this many on. At 16, SQLite merges them in one go, however long that takes.
  INSERT INTO search (search, rank) VALUES ('automerge', 8);
  CREATE TABLE days (day INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL) STRICT;
  CREATE TABLE heaps (id TEXT PRIMARY KEY, last INTEGER NOT NULL) STRICT, WITHOUT ROWID;

  CREATE TABLE owed (
    seq INTEGER,
    agent TEXT,
    mood INTEGER NOT NULL,
    author TEXT NOT NULL,
    trusted INTEGER NOT NULL,
    cause TEXT NOT NULL,
    terminal TEXT,
    notBefore INTEGER,
    PRIMARY KEY (seq, agent)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE holds (
    mood INTEGER,
    agent TEXT,
    reason TEXT NOT NULL,
    text TEXT NOT NULL,
    until TEXT,
    unasked INTEGER NOT NULL,
    PRIMARY KEY (mood, agent)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX holds_asked ON holds (unasked);
  CREATE TABLE turns (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    mood INTEGER NOT NULL,
    agent TEXT NOT NULL,
    tier TEXT NOT NULL,
    cause TEXT NOT NULL,
    startedAt INTEGER NOT NULL,
    runner TEXT NOT NULL,
    resumed INTEGER NOT NULL DEFAULT 0,
    stoppedBy TEXT,
    outcome TEXT,
    endedSeq INTEGER,
    session TEXT,
    checkpoint TEXT,
    harness TEXT,
    reservedUsd REAL NOT NULL,
    costUsd REAL,
    unpriced INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX turns_running ON turns (mood) WHERE outcome IS NULL;
  CREATE INDEX turns_by_day ON turns (startedAt);
  CREATE INDEX turns_by_time ON turns (agent, startedAt);
  CREATE INDEX turns_by_outcome ON turns (agent, outcome);
  CREATE INDEX turns_by_session ON turns (mood, agent, tier, seq);
  CREATE TABLE sessions (
    mood INTEGER,
    agent TEXT,
    tier TEXT,
    id TEXT NOT NULL,
    heap TEXT NOT NULL,
    start TEXT NOT NULL,
    since INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    harness TEXT,
    usedTokens INTEGER,
    windowTokens INTEGER,
    PRIMARY KEY (mood, agent, tier)
  ) STRICT, WITHOUT ROWID;

  -- What has been going on in a Mood, and what each agent has made of it, for looks that nobody asks for.
  CREATE TABLE talk (
    mood INTEGER PRIMARY KEY,
    lastPersonAt INTEGER NOT NULL DEFAULT 0,
    lastPostAt INTEGER NOT NULL DEFAULT 0,
    unaddressed INTEGER NOT NULL DEFAULT 0,
    watched INTEGER NOT NULL DEFAULT 0,
    betweenPeople INTEGER NOT NULL DEFAULT 0,
    hops INTEGER NOT NULL DEFAULT 0,
    chainStopped INTEGER NOT NULL DEFAULT 0,
    undigested INTEGER NOT NULL DEFAULT 0,
    summaryWanted INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE TABLE attention (
    mood INTEGER,
    agent TEXT,
    considered INTEGER NOT NULL DEFAULT 0,
    screenPassed INTEGER NOT NULL DEFAULT 0,
    lastLookAt INTEGER NOT NULL DEFAULT 0,
    looks INTEGER NOT NULL DEFAULT 0,
    unprompted INTEGER NOT NULL DEFAULT 0,
    unpromptedAt INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (mood, agent)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE summaries (mood INTEGER, seq INTEGER, last INTEGER NOT NULL, PRIMARY KEY (mood, seq)) STRICT, WITHOUT ROWID;
  CREATE TABLE approvals (seq INTEGER PRIMARY KEY, approval INTEGER NOT NULL) STRICT;
  -- Mood 0 is everywhere, and agent '' is every agent. A timed value lies over the lasting one, which holds again after it.
  CREATE TABLE settings (
    mood INTEGER,
    agent TEXT,
    name TEXT,
    timed INTEGER,
    value TEXT NOT NULL,
    until INTEGER,
    author TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (mood, agent, name, timed)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX settings_by_end ON settings (until);
  CREATE INDEX setting_history ON events (seq) WHERE kind = 'setting_changed';
  CREATE INDEX heaps_by_mood ON events (mood, seq) WHERE kind = 'heap_started';
  CREATE INDEX messages_by_time ON events (at, mood, author) WHERE kind = 'message';
  CREATE TABLE az5 (seq INTEGER PRIMARY KEY) STRICT;
  CREATE TABLE bans (person TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  CREATE TABLE eras (start INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL) STRICT;
  CREATE TABLE watches (
    id TEXT PRIMARY KEY,
    mood INTEGER NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    useToken INTEGER NOT NULL,
    wakes INTEGER NOT NULL,
    author TEXT NOT NULL
  ) STRICT, WITHOUT ROWID;

  -- The rest is private, or is only bookkeeping, so it comes from no event.
  CREATE TABLE read_marks (
    mood INTEGER,
    name TEXT,
    seq INTEGER NOT NULL,
    -- How many of the Mood's messages lie at or before the mark.
    passed INTEGER NOT NULL,
    PRIMARY KEY (mood, name)
  ) STRICT, WITHOUT ROWID;
  -- When the wake rules next look at a Mood's talk, and when a watch is next checked, with what it last saw.
  CREATE TABLE due (mood INTEGER PRIMARY KEY, at INTEGER NOT NULL) STRICT;
  CREATE INDEX due_by_time ON due (at);
  CREATE TABLE watch_states (id TEXT PRIMARY KEY, state TEXT NOT NULL, nextAt INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE media (hash TEXT PRIMARY KEY, attachment TEXT NOT NULL, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  -- Which turn was shown which event by a tool, and which sessions saw one that was then erased.
  CREATE TABLE served (seq INTEGER, turn INTEGER, PRIMARY KEY (seq, turn)) STRICT, WITHOUT ROWID;
  CREATE TABLE tainted (mood INTEGER, agent TEXT, tier TEXT, PRIMARY KEY (mood, agent, tier)) STRICT, WITHOUT ROWID;
  CREATE TABLE to_forget (session TEXT PRIMARY KEY, agent TEXT NOT NULL) STRICT, WITHOUT ROWID;

  -- Each message's block height, once it is known, and the chain that they are of. They can be asked for again.
  CREATE TABLE heights (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, height INTEGER) STRICT;
  CREATE INDEX heights_in_order ON heights (height, at);
  CREATE TABLE chain (id INTEGER PRIMARY KEY) STRICT;

  -- Each plug-in's Mood, the run whose end it has yet to hear of, and its documents.
  CREATE TABLE plugin_seats (mood INTEGER PRIMARY KEY, plugin TEXT NOT NULL, agent TEXT NOT NULL, run TEXT) STRICT;
  CREATE TABLE plugin_state (
    id INTEGER PRIMARY KEY,
    mood INTEGER NOT NULL,
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    tag TEXT NOT NULL,
    at INTEGER NOT NULL,
    document TEXT NOT NULL,
    UNIQUE (mood, collection, key)
  ) STRICT;
  CREATE INDEX plugin_state_by_time ON plugin_state (mood, collection, at);
  CREATE INDEX plugin_state_by_tag ON plugin_state (mood, collection, tag, at);

  -- Only hashes of tokens and link codes are kept.
  CREATE TABLE devices (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    person TEXT NOT NULL,
    key TEXT,
    label TEXT NOT NULL,
    createdAt INTEGER NOT NULL,
    lastSeenAt INTEGER NOT NULL,
    appendOnly INTEGER NOT NULL DEFAULT 0,
    push TEXT,
    account INTEGER
  ) STRICT;
  -- A device with an account signed in with the wiki, and no key vouches for it.
  CREATE TABLE wiki_accounts (
    key INTEGER PRIMARY KEY,
    wiki TEXT NOT NULL,
    id INTEGER NOT NULL,
    username TEXT NOT NULL,
    groups TEXT NOT NULL,
    name TEXT NOT NULL UNIQUE,
    claim TEXT,
    person TEXT,
    UNIQUE (wiki, id)
  ) STRICT;
  CREATE TABLE login_links (hash TEXT PRIMARY KEY, person TEXT NOT NULL, key TEXT, expiresAt INTEGER NOT NULL) STRICT;
  `,
  `
  -- The erasure list. Each entry is JSON, and holds event ids or one-way fingerprints, never the erased text.
  CREATE TABLE erasures (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, entry TEXT NOT NULL) STRICT;
  CREATE INDEX erasures_by_kind ON erasures (kind);
  INSERT INTO erasures (id, kind, entry)
    SELECT e.id, 'event', json_object('id', e.id, 'kind', 'event', 'author', e.author, 'target', target.id)
    FROM events e JOIN events target ON target.seq = e.facts ->> 'target' WHERE e.kind IN ('erasure', 'edit') ORDER BY e.seq;
  -- Events that were erased or edited after a tool returned them to a turn that may not have reported the result yet.
  CREATE TABLE stale_reads (turn INTEGER, seq INTEGER, PRIMARY KEY (turn, seq)) STRICT, WITHOUT ROWID;
  ALTER TABLE to_forget ADD COLUMN failureReported INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE turns ADD COLUMN stopReason TEXT;
  -- Each SSH key that has had workbench access, by its fingerprint. A token is valid only with the current generation.
  CREATE TABLE workbench_keys (
    person TEXT,
    key TEXT,
    generation INTEGER NOT NULL,
    isAuthorized INTEGER NOT NULL,
    PRIMARY KEY (person, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX replies_by_target ON events (facts ->> 'replyTo') WHERE kind = 'message' AND facts ->> 'replyTo' IS NOT NULL;
  `,
];
