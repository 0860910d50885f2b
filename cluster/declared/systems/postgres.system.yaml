name: postgres
build: /usr/lib/postgresql/*/bin
version: ["{build}/postgres", --version]
conda-forge: postgresql
install: "on Debian and Ubuntu: apt-get install postgresql python3"
refuses-root: true

settings:
  isolation: serializable       # or snapshot, which PostgreSQL calls repeatable read, or read-committed
  synchronous_commit: "on"

roles:
  primary:
    ports: [sql]
    files:
      schema.sql: "CREATE TABLE kv (k text PRIMARY KEY, v jsonb NOT NULL);\n"
      hba.conf: &access |
        host all all samenet trust
        host replication all samenet trust
      postgresql.conf: &configuration |
        listen_addresses = '{host}'
        port = {port}
        unix_socket_directories = ''
        hba_file = '{file.hba.conf}'
        synchronous_commit = {setting.synchronous_commit}
        deadlock_timeout = 20ms
        wal_retrieve_retry_interval = 100ms
        wal_keep_size = 256MB
        # A node that is killed then leaves no shared memory in /dev/shm.
        dynamic_shared_memory_type = sysv
        shared_buffers = 16MB
    setup:
      - ["{build}/initdb", -D, "{data}", -U, postgres, -A, trust, -E, UTF8, --no-locale, --wal-segsize=1]
      - [sh, -c, '"$0" --single -D "$1" postgres < "$2"', "{build}/postgres", "{data}", "{file.schema.sql}"]
    command: &server ["{build}/postgres", -D, "{data}", "--config-file={file.postgresql.conf}"]
    ready: &ready {command: ["{build}/pg_isready", -h, "{host}", -p, "{port}", -U, postgres]}
    stop-signal: INT
  standby:
    ports: [sql]
    after: [primary]
    peers:
      primary: {role: primary, each: "host={host} port={port} user=postgres"}
    files: {hba.conf: *access, postgresql.conf: *configuration}
    setup: ["{build}/pg_basebackup", -D, "{data}", -d, "{peers.primary}", --write-recovery-conf, --checkpoint=fast]
    command: *server
    ready: *ready
    stop-signal: INT
    verbs: [get]

promises:
  isolation: "{setting.isolation}"
  may-be-stale: {standby: 10s}  # PostgreSQL sets no bound, but the audit must give up at some point

client:
  verbs: [put, get, delete, txn]
  env: {ISOLATION: "{setting.isolation}"}
  driver:
    - python3
    - -c
    - |
      import ctypes, json, os, queue, sys, threading

      # libpq comes with the server, so this needs no package of Python's.
      pq, pointer, text = ctypes.CDLL("libpq.so.5"), ctypes.c_void_p, ctypes.c_char_p
      pq.PQconnectdb.restype = pq.PQexecParams.restype = type("Handle", (pointer,), dict())
      pq.PQgetvalue.restype = pq.PQerrorMessage.restype = pq.PQresultErrorField.restype = text
      LEVELS = {"read-committed": "READ COMMITTED", "snapshot": "REPEATABLE READ", "serializable": "SERIALIZABLE"}
      BEGIN = "BEGIN ISOLATION LEVEL " + LEVELS[os.environ["ISOLATION"]]
      UPSERT = "INSERT INTO kv VALUES ($1, $2) ON CONFLICT (k) DO UPDATE SET v = "
      idle, printing = queue.SimpleQueue(), threading.Lock()

      class Failure(Exception):
          """Its arguments are the server's SQLSTATE, if any, and the message."""

      def sql(db, statement, *values):
          """Runs a statement, and returns the JSON in its first row, or None."""
          words = (text * len(values))(*[value.encode() for value in values])
          result = pq.PQexecParams(db, statement.encode(), len(values), None, words, None, None, 0)
          try:
              if pq.PQresultStatus(result) not in (1, 2):  # PGRES_COMMAND_OK, PGRES_TUPLES_OK
                  raise Failure(pq.PQresultErrorField(result, ord("C")), pq.PQerrorMessage(db).decode(errors="replace"))
              return json.loads(pq.PQgetvalue(result, 0, 0)) if pq.PQntuples(result) else None
          finally:
              pq.PQclear(result)

      def step(db, s):
          if s["op"] == "get":
              found = sql(db, "SELECT v FROM kv WHERE k = $1", s["key"])
              return {"members" if isinstance(found, list) else "value": found}
          if s["op"] == "append":
              sql(db, UPSERT + "kv.v || excluded.v", s["key"], json.dumps([s["value"]]))
          elif s["op"] == "put":
              sql(db, UPSERT + "excluded.v", s["key"], json.dumps(s["value"]))
          else:
              sql(db, "DELETE FROM kv WHERE k = $1", s["key"])
          return dict()

      def connect(address):
          """Returns a connection that the server has not closed, as it does when it restarts."""
          while True:
              try:
                  db = idle.get_nowait()
              except queue.Empty:
                  return pq.PQconnectdb(("postgresql://postgres@" + address).encode())
              if pq.PQconsumeInput(db) and pq.PQconsumeInput(db):  # its last words, and then its end
                  return db
              pq.PQfinish(db)

      def perform(request):
          db, outcome = connect(request["address"]), "refused"
          try:
              if pq.PQstatus(db) != 0:  # CONNECTION_OK
                  raise Failure(None, pq.PQerrorMessage(db).decode(errors="replace"))
              if request["op"] != "txn":
                  outcome = "unknown"
                  return {"outcome": "ok", **step(db, request)}
              sql(db, BEGIN)
              steps = [{**s, **step(db, s)} for s in request["steps"]]
              outcome = "unknown"  # until COMMIT is sent, the transaction has no effect
              sql(db, "COMMIT")
              return {"outcome": "ok", "steps": steps}
          except Failure as failure:
              lost = failure.args[0] in (b"40001", b"40P01")  # to another transaction, or in a deadlock
              return {"outcome": "fail" if lost else outcome, "error": failure.args[1].splitlines()[0]}
          finally:
              if pq.PQtransactionStatus(db) == 3:  # PQTRANS_INERROR
                  pq.PQclear(pq.PQexecParams(db, b"ROLLBACK", 0, None, None, None, None, 0))
              (idle.put if pq.PQtransactionStatus(db) == 0 else pq.PQfinish)(db)

      def answer(request):
          replies = queue.SimpleQueue()
          threading.Thread(target=lambda: replies.put(perform(request)), daemon=True).start()
          try:
              reply = replies.get(timeout=request["timeout_ms"] / 1000)
          except queue.Empty:
              reply = {"outcome": "unknown", "error": "timed out"}
          with printing:
              print(json.dumps({"id": request["id"], **reply}), flush=True)

      for line in sys.stdin:
          threading.Thread(target=answer, args=[json.loads(line)]).start()
