/**
 * The languages of each Unicode script, with common words that tell them apart. A language that has its script to
 * itself needs none. Some that IFEval never asks for are here so that they do not pass for a neighbour.
 */
export const COMMON_WORDS: Record<string, Record<string, string>> = {
  Latin: {
    en: `the a an and of to in is are was were be it its that this for with as on at by from or but not no you your i
      my me we our he his she her they their have has will would can do so all what which who how when there yes`,
    de: `der die das den dem des ein eine einen und oder aber ist sind war nicht kein mit von zu für auf im in an aus
      ich du er sie es wir ihr sich dass auch wie was wenn wird werden haben hat so am will bei nach über ja`,
    es: `el la los las un una y o pero es son no de del en a al con por para que se su sus lo como más muy yo me mi
      está este esta hay sí`,
    fi: `ja on ei se ne että kun mutta tai jos niin kuin myös ovat oli olla olen joka jotka mikä mitä tämä sen minä
      sinä hän me te he voi vain kanssa sitten nyt kyllä`,
    fr: `le la les un une des du de et ou mais est sont ne pas à au aux en dans sur avec pour par que qui ce cette il
      elle je tu nous vous on a se son plus très l oui`,
    id: 'yang dan di ke dari ini itu dengan untuk tidak adalah saya anda kami mereka akan pada juga atau bisa',
    it: `il lo la i gli le un una e è o ma non di del della dei da in a al nel nella sul con per che si sono ha come
      più questo questa io mi ti se anche molto l sì`,
    nl: 'de het een en of maar is zijn was niet van in op met voor dat die dit ik je we ze ook er te aan naar',
    pt: `o a os as um uma e é ou mas não de do da dos das em no na ao com por para que se seu sua são foi como mais
      eu me você ele ela muito está isso sim`,
    sw: `na ya wa kwa ni za la cha katika kama kuwa lakini au hii hiyo huu sana kila kuna nini sababu mimi wewe yeye
      sisi yake wake mtu watu pia hapa hapana ndiyo`,
    vi: `và là của có không một những các được cho với trong này đó tôi bạn chúng người để khi đã sẽ rất như thì mà
      cũng về từ ở`,
  },
  Cyrillic: {
    bg: `и в у до на не с от за да се е са че като това този тази които който ще със във към или но аз той тя ние те си
      много беше има няма може защото му`,
    ru: `и в у о до на не с от за да что это как он она они мы вы я ты из к по для но или так все его был была было есть
      который которые если чтобы очень можно может нет`,
    uk: 'і й в у на не з від за що це як він вона вони ми ви я ти із до по для але або так та є був була який дуже',
  },
  Arabic: {
    ar: 'في من على إلى عن مع أن إن هذا هذه ذلك التي الذي هو هي كان لا ما و أو كل قد لم بين أنا نعم',
    fa: 'و در به از که را با این آن است هست بود برای یک تا من تو او ما شما می هم یا اما شد شده نیست',
    ur: 'اور میں کے کی کا کو سے نے پر ہے ہیں تھا تھی یہ وہ کہ ایک نہیں بھی آپ ہم کیا لیے تو یا',
  },
  Devanagari: {
    hi: 'है हैं था थी थे का की के को में से ने पर और या यह वह एक नहीं भी कि मैं आप हम लिए तो हो क्या अपनी',
    mr: 'आहे आहेत होता होती होते आणि किंवा पण हा ही हे तो ती ते या एक नाही मी तू तुम्ही आम्ही मध्ये साठी काय व का की',
    ne: 'छ छन् छु हो थियो र वा तर यो त्यो एक छैन म तपाईं हामी मा को का ले लागि पनि गर्न गर्ने भएको हुन्छ के अनि',
  },
  Bengali: { bn: '' },
  Gujarati: { gu: '' },
  Gurmukhi: { pa: '' },
  Hangul: { ko: '' },
  Kannada: { kn: '' },
  Tamil: { ta: '' },
  Telugu: { te: '' },
  Thai: { th: '' },
};

/** A word with one of these letters counts like a common word, since the script's other languages lack them. */
export const OWN_LETTERS: Record<string, RegExp> = {
  ar: /[ةى]/,
  de: /ß/,
  es: /ñ/,
  mr: /ळ/,
  ru: /[ыэё]/,
  uk: /[іїєґ]/,
  ur: /[ٹڈڑںے]/,
  vi: /[đơưạảấầếềệịọộ]/,
};
