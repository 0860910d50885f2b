// A service that embeds RocksDB: service HOST PORT FOLDER SYNC.
//
// Each connection carries one request, "put KEY VALUE" or "get KEY", in hexadecimal, and
// one reply: "ok", "ok VALUE", "absent" or "error WHY".
#include <arpa/inet.h>
#include <rocksdb/db.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <sstream>
#include <thread>

static rocksdb::DB* db;
static rocksdb::WriteOptions writing;

static std::string perform(const std::string& request) {
  std::string verb, key, value;
  std::istringstream(request) >> verb >> key >> value;
  auto status = verb == "put" ? db->Put(writing, key, value) : db->Get({}, key, &value);
  if (status.IsNotFound()) return "absent";
  if (!status.ok()) return "error " + status.ToString();
  return verb == "put" ? "ok" : "ok " + value;
}

static void serve(int client) {
  FILE* in = fdopen(client, "r");
  char* line = nullptr;
  size_t room = 0;
  if (auto length = getline(&line, &room, in); length > 0 && line[length - 1] == '\n') {
    dprintf(client, "%s\n", perform(line).c_str());
  }
  free(line);
  fclose(in);
}

int main(int count, char** args) {
  if (count != 5) return 2;
  signal(SIGPIPE, SIG_IGN);
  rocksdb::Options options;
  options.create_if_missing = true;
  writing.sync = std::string(args[4]) == "true";
  if (auto status = rocksdb::DB::Open(options, args[3], &db); !status.ok()) {
    std::cerr << status.ToString() << "\n";
    return 1;
  }
  int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{AF_INET, htons(std::stoi(args[2])), {inet_addr(args[1])}};
  if (bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) || listen(listener, 128)) {
    perror("listen");
    return 1;
  }
  for (;;) {
    if (int client = accept(listener, nullptr, nullptr); client >= 0) std::thread(serve, client).detach();
  }
}
