/** Linux system calls that the JDK lacks: Unix sockets that pass descriptors, shared memory, epoll and futexes. */
package weft.linux;
