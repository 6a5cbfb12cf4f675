/** How a command starts, reaches and talks to the command at the other end. */
package weft.cli.peer;
