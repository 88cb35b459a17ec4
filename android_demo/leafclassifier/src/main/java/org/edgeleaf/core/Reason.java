package org.edgeleaf.core;

/** Why an answer is unsure. The first three are faults of the photo, whatever class the model gives it. */
public enum Reason {
    FOREIGN("not a leaf that this model knows"),
    DARK("too dark"),
    BLURRED("too blurred"),
    BETWEEN("between classes");

    /** The Python runtime's words for it. */
    public final String text;

    Reason(String text) {
        this.text = text;
    }
}
