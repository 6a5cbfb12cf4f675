/** Decides which connections go over Weft, and sets them up. */
package weft.sockets.route;
