/** The event loop, its timers, and the rule that one failed task must not stop a shared thread. */
package weft.base.concurrent;
