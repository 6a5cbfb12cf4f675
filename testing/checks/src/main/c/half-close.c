// An ordinary socket program, which knows nothing of RDMA.
//
//   half-close connect|listen IPV4-ADDRESS PORT ask|answer
//
// ask:    sends standard input, shuts its output, and then copies all that it receives to standard output
// answer: copies all that it receives to standard output, and only after the end sends standard input
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static void copy(int from, int to) {
  static char buffer[50000];
  ssize_t count, written;
  while ((count = read(from, buffer, sizeof buffer)) > 0)
    for (ssize_t done = 0; done < count; done += written) REQUIRE((written = write(to, buffer + done, count - done)) > 0);
  REQUIRE(count == 0);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 5);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[3]))};
  REQUIRE(inet_pton(AF_INET, argv[2], &address.sin_addr) == 1);
  int peer = socket(AF_INET, SOCK_STREAM, 0);
  if (!strcmp(argv[1], "listen")) {
    REQUIRE(!bind(peer, (struct sockaddr *)&address, sizeof address) && !listen(peer, 1));
    REQUIRE((peer = accept(peer, NULL, NULL)) >= 0);
  } else {
    REQUIRE(!connect(peer, (struct sockaddr *)&address, sizeof address));
  }
  if (!strcmp(argv[4], "ask")) {
    copy(STDIN_FILENO, peer);
    REQUIRE(!shutdown(peer, SHUT_WR));
    copy(peer, STDOUT_FILENO);
  } else {
    copy(peer, STDOUT_FILENO);
    copy(STDIN_FILENO, peer);
  }
  close(peer);
}
