package weft.provider.support.progress;

import weft.provider.support.common.FabricMember;

/** A member that lives on a {@link ProgressQueue}, closes with it and is pumped by it. */
public abstract class QueueMember implements FabricMember {
    boolean attached;
    /** Whether its traffic waits while nobody polls. */
    boolean dependent;

    boolean scheduled;

    /** Moves the member's operations on, after {@link ProgressQueue#schedule}. Called locked, outside any device's poll. */
    protected abstract void pump();
}
