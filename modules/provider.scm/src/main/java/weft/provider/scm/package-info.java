/** uDAPL's socket connection manager: queue pairs exchange their addresses over a TCP socket, which stays open. */
package weft.provider.scm;
