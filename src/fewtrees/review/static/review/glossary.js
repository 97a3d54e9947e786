// UD's tags, relations and features, each with a few words of explanation. Each list starts with the commonest.

/** @type {(text: string) => Record<string, string>} reads "label meaning; label meaning" */
const table = (text) => Object.fromEntries(text.split(";").map((entry) => entry.trim().split(/ (.*)/s, 2)));

/** @type {Partial<Record<Field, Record<string, string>>>} */
export const MEANINGS = {
  upos: table(`NOUN common noun; VERB main verb; PRON pronoun; ADP pre- or postposition; DET determiner; ADJ adjective;
    ADV adverb; AUX auxiliary or copula; PROPN name; PART particle; CCONJ “and”, “or”, “but”; SCONJ “that”, “if”, “when”;
    NUM cardinal number; INTJ interjection; PUNCT punctuation; SYM symbol; X anything else`),
  deprel: table(`nsubj subject; obj direct object; obl oblique nominal; advmod adverb; case adposition; det determiner;
    nmod noun on a noun; amod adjective on a noun; conj later conjunct; cc “and”, “or”; mark subordinator;
    aux auxiliary; advcl adverbial clause; acl clause on a noun; ccomp complement clause; xcomp controlled clause;
    cop copula; iobj indirect object; nummod numeral; compound also serial verbs; discourse filler, particle;
    parataxis clause set beside; appos apposition; flat rest of a name; fixed fixed expression; vocative addressee;
    dislocated detached topic; csubj clause as subject; expl dummy pronoun; clf classifier; reparandum false start;
    orphan left by ellipsis; list item of a list; goeswith piece of a word; dep unclear; punct punctuation;
    root head of the sentence`),
};

/** @type {Record<string, Record<string, string>>} */
export const FEATURES = {
  Case: table(`Nom nominative; Acc accusative; Abs absolutive; Erg ergative; Dat dative; Gen genitive; Loc locative;
    Ins instrumental; Abl ablative; Voc vocative; All allative; Com comitative; Lat lative; Ess essive; Ine inessive;
    Ill illative; Ela elative; Ade adessive; Sup superessive; Spl superlative; Del delative; Sub subessive;
    Sbl sublative; Sbe subelative; Add additive; Per perlative; Ter terminative; Tem temporal; Tra translative;
    Par partitive; Dis distributive; Abe abessive; Ben benefactive; Cau causative; Cmp comparative; Cns considerative;
    Equ equative`),
  Number: table(`Sing singular; Plur plural; Dual dual; Tri trial; Pauc paucal; Grpa greater paucal; Grpl greater plural;
    Inv inverse; Count count plural; Ptan plural only; Coll collective, mass`),
  Person: table("1 first; 2 second; 3 third; 4 fourth, obviative; 0 impersonal"),
  Gender: table("Masc masculine; Fem feminine; Neut neuter; Com common"),
  Tense: table("Past past; Pres present; Fut future; Imp imperfect; Pqp pluperfect"),
  Aspect: table("Perf perfective; Imp imperfective; Prog progressive; Hab habitual; Iter iterative; Prosp prospective"),
  Mood: table(`Ind indicative; Imp imperative; Cnd conditional; Sub subjunctive; Irr irrealis; Int interrogative;
    Pot potential; Jus jussive; Opt optative; Des desiderative; Nec necessitative; Prp purposive; Qot quotative;
    Adm admirative`),
  VerbForm: table(`Fin finite; Inf infinitive; Part participle; Conv converb; Vnoun verbal noun; Ger gerund;
    Gdv gerundive; Sup supine`),
  Voice: table(`Act active; Pass passive; Mid middle; Antip antipassive; Cau causative; Rcp reciprocal; Dir direct;
    Inv inverse; Lfoc location focus; Bfoc beneficiary focus`),
  Polarity: table("Neg negative; Pos affirmative"),
  Evident: table("Fh firsthand; Nfh not firsthand"),
  PronType: table(`Prs personal; Dem demonstrative; Int interrogative; Rel relative; Ind indefinite; Neg negative;
    Tot “all”, “every”; Art article; Rcp reciprocal; Emp emphatic; Exc exclamative`),
  Definite: table("Def definite; Ind indefinite; Spec specific indefinite; Cons construct state; Com complex"),
  Animacy: table("Anim animate; Inan inanimate; Hum human; Nhum not human"),
  Clusivity: table("In inclusive; Ex exclusive"),
  Deixis: table(`Prox near; Med at some distance; Remt far; Nvis out of sight; Abv above; Even level; Bel below`),
  DeixisRef: table("1 from the speaker; 2 from the hearer"),
  Degree: table(`Pos positive; Cmp comparative; Sup superlative; Abs absolute superlative; Equ equative; Dim diminutive;
    Aug augmentative`),
  NumType: table("Card cardinal; Ord ordinal; Mult “twice”; Frac fraction; Dist “two each”; Sets sets; Range range"),
  Polite: table("Infm informal; Form formal; Elev elevating; Humb humbling"),
  NounClass: table(Array.from({ length: 23 }, (_, place) => `Bantu${place + 1} class ${place + 1}`).join(";")),
  Poss: table("Yes possessive"),
  Reflex: table("Yes reflexive"),
  Foreign: table("Yes in another language"),
  Abbr: table("Yes abbreviation"),
  Typo: table("Yes misspelled"),
  ExtPos: table(["ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "PRON", "PROPN", "SCONJ"].map((tag) => `${tag} its phrase acts as one`).join(";")),
};

/** @type {(field: Field, label: string) => string} A subtype has the meaning of its relation. */
export const meaningOf = (field, label) => MEANINGS[field]?.[label.split(":")[0]] ?? "";
