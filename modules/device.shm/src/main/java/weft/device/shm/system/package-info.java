/** The names of Unix sockets, and the errors for failed system calls. */
package weft.device.shm.system;
