package weft.provider.support.progress;

import weft.provider.support.common.FabricMember;

/** A member that lives on a {@link ProgressQueue}, closes with it and is pumped by it. */
public abstract class QueueMember implements FabricMember {
    boolean attached;
    boolean scheduled;

    /** For subclasses. */
    protected QueueMember() {}

    /** Does what has become possible since {@link ProgressQueue#schedule}. Called locked, never inside a device's poll. */
    protected abstract void pump();
}
