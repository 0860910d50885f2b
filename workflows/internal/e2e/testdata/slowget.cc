// Stands in front of RocksDB, and makes each get take PERCENT longer, as a bad patch would.
#include <dlfcn.h>
#include <rocksdb/c.h>

#include <chrono>

char* rocksdb_get_cf(rocksdb_t* db, const rocksdb_readoptions_t* options, rocksdb_column_family_handle_t* family,
                     const char* key, size_t key_size, size_t* size, char** error) {
  static auto real = reinterpret_cast<decltype(&rocksdb_get_cf)>(dlsym(RTLD_NEXT, "rocksdb_get_cf"));
  auto now = std::chrono::steady_clock::now;
  auto began = now();
  char* value = real(db, options, family, key, key_size, size, error);
  for (auto end = began + (now() - began) * (100 + PERCENT) / 100; now() < end;) {
  }
  return value;
}
