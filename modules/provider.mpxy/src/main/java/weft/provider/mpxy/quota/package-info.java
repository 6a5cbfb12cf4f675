/** What each object costs the daemon, and the limits for a client, a user and the whole process. */
package weft.provider.mpxy.quota;
