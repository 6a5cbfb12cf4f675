/** The thread and the listening socket that run a daemon in a real process. */
package weft.provider.mpxy.service;
